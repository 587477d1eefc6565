# The oracle node conducts a session by repeating this message.
uint8 WAIT=0
uint8 RUN=1
uint8 STOP=2

uint8 phase
builtin_interfaces/Time start   # the system time at which the session began
bool stop_bsn                   # whether STOP is meant for the bsn node too
