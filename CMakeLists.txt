cmake_minimum_required(VERSION 3.19)
project(adapta)

# r2r would say so only after minutes of compiling.
if(NOT "$ENV{ROS_DISTRO}" MATCHES "^(foxy|galactic|humble|iron|jazzy|lyrical|rolling)$")
  message(FATAL_ERROR "ROS_DISTRO is `$ENV{ROS_DISTRO}`, which r2r, adapta's client library, "
    "does not support. Source ROS 2 Jazzy, on which adapta is tested.")
endif()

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
set(features ros2)
string(REPLACE ":" ";" prefixes "${CMAKE_INSTALL_PREFIX}:$ENV{AMENT_PREFIX_PATH}")
list(TRANSFORM interfaces PREPEND ${CMAKE_SOURCE_DIR}/)

# A hub's messages are loaded at run time, and only the service of bsn2's patient is compiled in.
# Other projects have a package of the same name, which lacks it.
find_package(bsn_interfaces QUIET)
set(service ${bsn_interfaces_DIR}/../srv/PatientData.idl)
if(bsn_interfaces_FOUND AND EXISTS ${service})
  file(READ ${service} definition)
  if(definition MATCHES "string vital_sign;.*double datapoint;")
    set(features bsn2)
    list(APPEND filter bsn_interfaces ${bsn_interfaces_RECURSIVE_DEPENDENCIES})
    get_filename_component(prefix ${bsn_interfaces_DIR}/../../.. ABSOLUTE)
    list(APPEND prefixes ${prefix})
    file(GLOB theirs ${bsn_interfaces_DIR}/../msg/*.msg)
    list(APPEND interfaces ${service} ${theirs})
  endif()
endif()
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

# r2r reads installed interfaces, so cargo runs as the last step of the installation. The programs
# are copied in that step too, since --symlink-install moves install(PROGRAMS) ahead of it.
string(CONFIGURE [[
execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND sh "@CMAKE_BINARY_DIR@/cargo.sh" build --release --locked --features @features@)
set(built "@CMAKE_BINARY_DIR@/cargo/release")
file(INSTALL DESTINATION "${CMAKE_INSTALL_PREFIX}/bin" TYPE PROGRAM FILES "${built}/adapta")
foreach(program adapta patient monitor oracle bsn)
  file(INSTALL DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/@PROJECT_NAME@" TYPE PROGRAM
    FILES "${built}/${program}")
endforeach()
]] build_and_copy @ONLY)
install(CODE "${build_and_copy}")

if(BUILD_TESTING)
  set(ADAPTA ${CMAKE_INSTALL_PREFIX}/bin/adapta)
  include(cmake/adapta_add_test.cmake)
  adapta_add_test(session COMMAND run --suite quick --target sim:fixed)
endif()
