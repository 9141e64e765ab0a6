#include "ctl/adoption/check_online.h"

#include "base/error.h"

bool check_online(G_GNUC_UNUSED const Invocation *invocation, G_GNUC_UNUSED Config *config,
		  G_GNUC_UNUSED json_t *findings, GError **error)
{
	return fail(error, "check --online is not implemented yet");
}
