rack: own
