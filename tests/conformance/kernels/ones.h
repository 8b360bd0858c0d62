#define ONES 2
