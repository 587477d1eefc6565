# Runs the command after `--` with a fresh results folder OUT, and moves its JUnit file to JUNIT.
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(position RANGE ${last})
  string(REPLACE ";" "\\;" argument "${CMAKE_ARGV${position}}")
  if(DEFINED command)
    list(APPEND command "${argument}")
  elseif(argument STREQUAL "--")
    set(command "")
  endif()
endforeach()

# Only a folder that adapta has made.
if(EXISTS ${OUT}/config.yaml)
  file(REMOVE_RECURSE ${OUT})
endif()
execute_process(COMMAND ${command} --out ${OUT} RESULT_VARIABLE code)
# colcon counts every JUnit file in the build folder, so no copy may stay behind.
if(EXISTS ${OUT}/junit.xml)
  configure_file(${OUT}/junit.xml ${JUNIT} COPYONLY)
  file(REMOVE ${OUT}/junit.xml)
endif()
if(NOT code EQUAL 0)
  message(FATAL_ERROR "adapta exited with ${code}")
endif()
