#!/bin/sh
# Runs a Windows program with address randomisation off. Debian's Wine 8 has no preloader to reserve Windows' fixed
# addresses, so about one start in 5,000 finds its own heap on one of them and exits before the program runs.
exec setarch --addr-no-randomize wine "$@"
