// A consumer's headers with common names and Acxxel's must not hide each other.

#include <acxxel.h>
#include <acxxel/backend.h>

#include <config.h>
#include <span.h>
#include <status.h>

static_assert(OWN_config && OWN_span && OWN_status);
static_assert(ACXXEL_VERSION_MAJOR >= 0);
