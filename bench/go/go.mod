module sinew/bench

go 1.19
