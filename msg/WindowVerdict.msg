# What a learned oracle makes of one window of a session.
builtin_interfaces/Time stamp   # the window's end, since the start of the session
bool familiar                   # if false, the oracle cannot tell
string[] measures
float64[] predicted
float64[] measured
float64[] verdicts              # from -1 to 1; negative is a failure
