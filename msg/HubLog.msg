# What the hub's log says about the outcome with the same seq: the inputs that it fused.
std_msgs/Header header
uint32 seq
uint8 level       # 0 very low to 4 very critical; 5 for a status off the scale
float64[] data    # one for each configured vital, in their order
float64[] risk
