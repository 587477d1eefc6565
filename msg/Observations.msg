# The next observations of a session, in order.
uint32 seq                      # counts from 1
builtin_interfaces/Time until   # nothing earlier will follow
Observation[] items
