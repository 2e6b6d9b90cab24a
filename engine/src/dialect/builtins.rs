behaviours! {}
