# A node's heartbeat and, in simulated time, its acknowledgement of a step.
string source
uint64 session                  # a fingerprint of the settings that the nodes must share
string waiting_for              # empty once the node is ready
string error                    # why the node cannot go on; empty while it can
bool done                       # it has heard STOP
uint64 lost                     # messages that never reached the node
builtin_interfaces/Time until   # everything earlier has been sent
string[] channels               # topics, or a topic and a source
uint32[] sent                   # the latest seq on each of the channels
