#!/bin/sh
# The project's check. office runs it in a clean checkout of the commit that is about to land.
# Exit 0 passes. While this file holds no command, office says "no check configured".
set -e
