"""The background job that adds to each note the definitions that its session dealt with."""
