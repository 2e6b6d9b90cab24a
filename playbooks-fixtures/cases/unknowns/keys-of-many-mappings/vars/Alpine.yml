package: for-Alpine
only_Alpine: true
