# A sensor or the hub switches on or off, as in the SA-BSN.
std_msgs/Header header
uint32 seq      # counts from 1 for each source; 0 if not counted
string source   # such as "/g3t1_2"
string target
string content  # "activate" or "deactivate"
float64 freq    # the source's rate in Hz
