# A plan of the BSN's adaptation loop, as in the SA-BSN.
std_msgs/Header header
uint32 seq      # counts from 1; 0 if not counted
string source
string target
string content  # each component's target reliability: "/g3t1_1:0.999;/g4t1:0.905"
