# adapta_add_test(NAME [TIMEOUT SECONDS] COMMAND ARGUMENTS...)
#
# Runs `adapta ARGUMENTS` under `colcon test`, which picks up its JUnit file. The report is in
# NAME/ of the package's build folder.
set(adapta_session_script ${CMAKE_CURRENT_LIST_DIR}/run_session.cmake)

function(adapta_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" TIMEOUT COMMAND)
  if(NOT ARG_TIMEOUT)
    set(ARG_TIMEOUT 3600)
  endif()
  if(NOT ADAPTA)
    find_program(ADAPTA adapta HINTS ${adapta_DIR}/../../../bin REQUIRED)
  endif()
  find_package(ament_cmake_test REQUIRED)
  set(junit ${AMENT_TEST_RESULTS_DIR}/${PROJECT_NAME}/${name}.xunit.xml)
  ament_add_test(${name} TIMEOUT ${ARG_TIMEOUT} RESULT_FILE ${junit}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${CMAKE_COMMAND} -DOUT=${CMAKE_CURRENT_BINARY_DIR}/${name} -DJUNIT=${junit}
      -P ${adapta_session_script} -- ${ADAPTA} ${ARG_COMMAND})
endfunction()
