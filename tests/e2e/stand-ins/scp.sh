#!/bin/sh
# Stands in for `scp FILE HOST:` between test hosts, whose homes lie side by side.
exec cp -p "$1" "$HOME/../hosts/${2%:}/root/"
