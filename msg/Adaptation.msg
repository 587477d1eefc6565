# A change to the running test.
builtin_interfaces/Time stamp   # when it takes effect, since the start of the session
string trigger
string object                   # "test-cases", "oracle" or "strategy"
string change
