l: late
