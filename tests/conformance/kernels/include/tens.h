#pragma once
#define TENS 40
#define ONES_HEADER "../ones.h"
#include ONES_HEADER
