#include "provider/provider.h"

const ProviderClass transformation_provider = { .size = sizeof(Provider) };
