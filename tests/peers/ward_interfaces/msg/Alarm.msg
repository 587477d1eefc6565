builtin_interfaces/Time at
float32 score  # 0 to 100
