// Maps x -> Scale * x + Shift, with Scale in the high half of a word. Their
// composition is associative, and shows any change of order.

#include <acxxel/kernel.h>

ACXXEL_FUNCTION ACXXEL_VALUE compose(ACXXEL_VALUE First, ACXXEL_VALUE Then) {
  const int Half = 4 * sizeof(ACXXEL_VALUE);
  const ACXXEL_VALUE Low = ((ACXXEL_VALUE)1 << Half) - 1;
  const ACXXEL_VALUE Scale = Then >> Half;
  return (First >> Half) * Scale << Half | ((First * Scale + Then) & Low);
}
