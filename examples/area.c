#define BORDER 2

long area(short width, long height) {
    long inner = width * height;
    return inner + BORDER;
}
