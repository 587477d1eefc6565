# How a cycle of a sensor or the hub ended, as in the SA-BSN.
std_msgs/Header header
uint32 seq      # counts from 1; 0 if not counted
string source   # such as "/g3t1_2"
string target
string content  # "success" or "fail"
