<?xml version="1.0"?>
<package format="3">
  <name>ward_interfaces</name>
  <version>0.1.0</version>
  <description>The messages of a hub that is not the SA-BSN, for adapta's tests</description>
  <maintainer email="maintainers@adapta.invalid">The adapta maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>builtin_interfaces</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
