/* A preload that makes flock say nothing, as it does between the nodes of GPFS. */
int flock(int descriptor, int operation) {
    (void)descriptor, (void)operation;
    return 0;
}
