/* Ties the diagnostics to the engine's life, whichever API starts it. */
#include "transport/diagnose/crash.h"
#include "transport/diagnose/inquiry.h"
#include "transport/diagnose/profile.h"
#include "transport/pwc/engine.h"

static void follow(enum ph_engine_event event, const struct ph_settings *settings)
{
    if (event == PH_ENGINE_STARTED) {
        ph_crash_watch();
        ph_inquiry_start();
        if (*settings->profile)
            ph_profile_start(settings->profile);
    } else if (ph_profiling && event == PH_ENGINE_RESUMED) {
        ph_profile_resume();
    } else if (ph_profiling) {
        ph_profile_pause();
        if (event == PH_ENGINE_EXITING)
            ph_profile_finish();
    }
}

[[gnu::constructor]] static void follow_from_the_start(void)
{
    ph_engine_follow(follow);
}
