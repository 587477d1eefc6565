float32 value
uint8 charge  # percent
