# One thing that happened in a session. docs/ros2.md lists the numbers of each kind.
builtin_interfaces/Time stamp   # since the start of the session
string kind                     # profile, state, truth, switch, reading, adaptation or outcome
string subject                  # a profile, a vital, an adaptation as JSON, or empty for the hub
float64[] numbers
