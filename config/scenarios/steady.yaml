# `full` with batteries that are swapped at once. When one runs flat depends on all that came
# before, and so differs between two versions of a BSN that are equally good.
format: 1
bsn:
  instant_recharge: true
