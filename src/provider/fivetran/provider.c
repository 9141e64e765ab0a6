#include "provider/provider.h"

const ProviderClass fivetran_provider = { .size = sizeof(Provider) };
