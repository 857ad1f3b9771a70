// Records whose numbers have their most significant byte first.
#include <stdio.h>
#include <string.h>

struct __attribute__((scalar_storage_order("big-endian"), packed)) header {
    unsigned version : 4, words : 4;
    unsigned char service;
    short length;
    unsigned flags : 3, offset : 13;
    float weight;
    unsigned short ports[2];
};

static struct header fixed = {4, 5, 0, -2, 2, 0x123, 1.0f, {80, 0x1234}};

static void show(const struct header *header) {
    unsigned char bytes[sizeof *header];
    memcpy(bytes, (const void *)header, sizeof bytes);
    for (size_t i = 0; i < sizeof bytes; i++) printf("%02x", bytes[i]);
    printf(" %d %d %d %g %d\n", header->words, header->length, header->offset, header->weight, header->ports[1]);
}

int main(void) {
    show(&fixed);
    struct header local = {.version = 6, .length = 255, .ports = {1, 2}};
    local.length++;
    local.offset += 0x1001;
    local.weight -= 2;
    local.ports[fixed.words - 4] <<= 8;
    show(&local);
}

// Expected:
// 4500fffe41233f80000000501234 5 -2 291 1 4660
// 600001001001c000000000010200 0 256 4097 -2 512
