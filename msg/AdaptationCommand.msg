# A new rate for a sensor or the hub, as in the SA-BSN.
std_msgs/Header header
uint32 seq      # counts from 1; 0 if not counted
string source
string target   # such as "/g3t1_2"
string action   # such as "freq=1.5"
