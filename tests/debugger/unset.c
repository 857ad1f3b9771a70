int main(int argc, char **argv) {
    int divisor = 4;
    int unset;
    divisor = argc - 1;
    if (argc > 1 && unset) return 1;
    return 8 / divisor;
}
