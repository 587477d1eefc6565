cmake_minimum_required(VERSION 3.19)
project(adapta)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(std_msgs REQUIRED)
find_program(CARGO cargo REQUIRED)

file(GLOB interfaces RELATIVE ${CMAKE_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES builtin_interfaces std_msgs)
ament_export_dependencies(rosidl_default_runtime)
install(DIRECTORY cmake launch config DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
ament_package(CONFIG_EXTRAS cmake/adapta_add_test.cmake)

# r2r generates Rust types for the packages in this filter, and caches them by its text.
# The checksums make it generate them again after an interface changes.
set(filter std_msgs builtin_interfaces rcl_interfaces rosgraph_msgs action_msgs
  unique_identifier_msgs service_msgs type_description_interfaces ${PROJECT_NAME})
set(ADAPTA_INTERFACES "" CACHE STRING "The interface packages of your BSN, with ; between them")
set(features ros2)
string(REPLACE ":" ";" prefixes "${CMAKE_INSTALL_PREFIX}:$ENV{AMENT_PREFIX_PATH}")
find_package(bsn_interfaces QUIET)
if(bsn_interfaces_FOUND)
  list(APPEND ADAPTA_INTERFACES bsn_interfaces)
  set(features bsn2)
endif()
list(TRANSFORM interfaces PREPEND ${CMAKE_SOURCE_DIR}/)
foreach(package ${ADAPTA_INTERFACES})
  find_package(${package} REQUIRED)
  list(APPEND filter ${package} ${${package}_RECURSIVE_DEPENDENCIES})
  get_filename_component(prefix ${${package}_DIR}/../../.. ABSOLUTE)
  list(APPEND prefixes ${prefix})
  file(GLOB theirs ${${package}_DIR}/../msg/*.msg)
  list(APPEND interfaces ${theirs})
endforeach()
foreach(file ${interfaces})
  file(MD5 ${file} checksum)
  list(APPEND filter ${checksum})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()

# Cargo with the environment that r2r needs. It is a file so that linters can use it too.
list(REMOVE_DUPLICATES prefixes)
list(JOIN prefixes "/lib:" libraries)
list(JOIN prefixes ":" prefixes)
file(CONFIGURE OUTPUT cargo.sh @ONLY CONTENT [[
export IDL_PACKAGE_FILTER="@filter@" AMENT_PREFIX_PATH="@prefixes@"
export LD_LIBRARY_PATH="@libraries@/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export CARGO_TARGET_DIR="@CMAKE_BINARY_DIR@/cargo"
unset CMAKE_PREFIX_PATH
cd "@CMAKE_SOURCE_DIR@" && exec "@CARGO@" "$@"
]])

# r2r reads installed interfaces, so cargo runs as the last step of the installation.
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND sh \"${CMAKE_BINARY_DIR}/cargo.sh\" build --release --locked --features ${features})")
set(built ${CMAKE_BINARY_DIR}/cargo/release)
install(PROGRAMS ${built}/adapta ${built}/patient ${built}/monitor ${built}/oracle ${built}/bsn
  DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS ${built}/adapta DESTINATION bin)

if(BUILD_TESTING)
  set(ADAPTA ${CMAKE_INSTALL_PREFIX}/bin/adapta)
  include(cmake/adapta_add_test.cmake)
  adapta_add_test(session COMMAND run --suite quick --target sim:fixed)
endif()
