# One reading of a sensor, as in the SA-BSN.
std_msgs/Header header
uint32 seq      # counts from 1 on each topic, as the ROS 1 header did; 0 if not counted
string type     # such as "ecg"
float64 data
float64 risk    # 0 to 100
float64 batt    # percent
