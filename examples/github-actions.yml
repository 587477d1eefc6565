# Tests a ROS 2 BSN on each push. It expects adapta as a submodule in src/adapta, beside the
# packages my_bsn and my_bsn_interfaces, and the spec of the hub in ward.yaml.
name: BSN
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    container: ros:jazzy
    defaults:
      run: { shell: bash }
    steps:
      - uses: actions/checkout@v4
        with: { submodules: true }
      - name: Build
        run: |
          apt-get update
          apt-get install --yes rustup libclang-dev pkg-config
          rustup default 1.100.1
          source /opt/ros/jazzy/setup.bash
          colcon build
      - name: Test
        run: |
          source install/setup.bash
          adapta run --spec ward.yaml --suite quick --target ros2 --out results \
            --start "ros2 launch my_bsn hub.launch.py"
      - uses: actions/upload-artifact@v4
        if: always()
        with: { name: results, path: results }
