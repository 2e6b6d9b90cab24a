#!/bin/sh
if [ "$1" = --list ]; then
    echo '{"web": {"hosts": ["w1"], "vars": {"port": 80}, "children": ["db"]}, "db": ["d1"]}'
else
    echo "{\"asked_for\": \"$2\"}"
fi
