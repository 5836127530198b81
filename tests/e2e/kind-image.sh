#!/bin/bash
# Builds localhost/mixclimb-$1:dev with Docker, and loads it into the kind cluster named mixclimb.
set -euo pipefail
docker build --file "images/$1.Dockerfile" --tag "localhost/mixclimb-$1:dev" .
kind load docker-image --name mixclimb "localhost/mixclimb-$1:dev"
