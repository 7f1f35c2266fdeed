"""Pictures and animations, one file for each kind, on the colours and helpers of `base`."""
