#include "provider/provider.h"

const ProviderClass informatica_provider = { .size = sizeof(Provider) };
