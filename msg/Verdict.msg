# One judged test case.
builtin_interfaces/Time stamp   # since the start of the session
string expected                 # a risk level
string actual
float64 status
bool passed
