// All that kernels ask of the operating system and the processor. `intrinsics.py` emits the calls.
//
// It is compiled for the oldest processor of each kind, so that any machine can ask whether a library suits it.
// On Windows it has no start-up code of a C runtime, and so no headers, and imports only what Windows 10 itself has.

typedef __INT64_TYPE__ int64_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __SIZE_TYPE__ size_t;

void *realloc(void *memory, size_t size);
void free(void *memory);

#if defined(_WIN32)

#define EXPORT __declspec(dllexport)
int SwitchToThread(void);
int QueryPerformanceCounter(int64_t *count);
int QueryPerformanceFrequency(int64_t *frequency);
int WaitOnAddress(void *word, void *value, size_t size, uint32_t milliseconds);
void WakeByAddressSingle(void *word);

int _fltused;  // All code that uses floating point refers to this.
int DllMainCRTStartup(void *library, uint32_t reason, void *reserved) { return 1; }

int64_t bsde_system_nanoseconds(void) {
    int64_t count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return count / frequency * 1000000000 + count % frequency * 1000000000 / frequency;
}
void bsde_system_yield_thread(void) { SwitchToThread(); }
void bsde_system_sleep_while(uint32_t *word, int64_t value, int64_t seconds) {
    WaitOnAddress(word, &value, sizeof *word, seconds * 1000);
}
void bsde_system_wake_sleeper(uint32_t *word) { WakeByAddressSingle(word); }

#else

#define EXPORT __attribute__((visibility("default")))
#include <sched.h>
#include <time.h>

int64_t bsde_system_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}
void bsde_system_yield_thread(void) { sched_yield(); }

#if defined(__APPLE__)

// The futex of macOS since 10.12, on which its own C++ library builds. Its public name needs 14.4.
enum { UL_COMPARE_AND_WAIT = 1 };
int __ulock_wait(uint32_t operation, void *word, __UINT64_TYPE__ value, uint32_t microseconds);
int __ulock_wake(uint32_t operation, void *word, __UINT64_TYPE__ unused);

void bsde_system_sleep_while(uint32_t *word, int64_t value, int64_t seconds) {
    __ulock_wait(UL_COMPARE_AND_WAIT, word, (uint32_t)value, seconds * 1000000);
}
void bsde_system_wake_sleeper(uint32_t *word) { __ulock_wake(UL_COMPARE_AND_WAIT, word, 0); }

#else

#include <linux/futex.h>
#include <sys/syscall.h>
long syscall(long number, ...);

void bsde_system_sleep_while(uint32_t *word, int64_t value, int64_t seconds) {
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, (uint32_t)value, &(struct timespec){.tv_sec = seconds});
}
void bsde_system_wake_sleeper(uint32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1); }

#endif
#endif

void *bsde_system_realloc(void *memory, int64_t size) { return realloc(memory, size ? size : 1); }
void bsde_system_free(void *memory) { free(memory); }

#if defined(__x86_64__)

#include <cpuid.h>

void bsde_system_pause(void) { __asm__ volatile("pause"); }

EXPORT int bsde_suits_processor(void) {
    uint32_t eax, ebx, ecx, edx;
    __cpuid(1, eax, ebx, ecx, edx);
#ifdef LEVEL_avx2
    const uint32_t needed = bit_FMA | bit_AVX | bit_OSXSAVE, saved_registers = 6;  // XMM and YMM
    if ((ecx & needed) != needed) return 0;
    __asm__("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    if ((eax & saved_registers) != saved_registers) return 0;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & bit_AVX2);
#else
    return (ecx & bit_SSE4_2) && (ecx & bit_POPCNT);
#endif
}

#else

// ARM's own hint, `yield`, does nothing on a core with one thread. A barrier does hold it for a moment.
void bsde_system_pause(void) { __asm__ volatile("isb"); }

EXPORT int bsde_suits_processor(void) { return 1; }

#endif

#ifdef DEBUG

// `debugging.py` reads this when a kernel has failed. To see the stack instead, break at the function below.
EXPORT struct {
    const char *place;
    int64_t index, count;
} bsde_fault;

void bsde_system_out_of_bounds(const char *place, int64_t index, int64_t count) {
    bsde_fault.place = place, bsde_fault.index = index, bsde_fault.count = count;
}

EXPORT void (*bsde_printer)(const char *place, const double *numbers, int64_t count);

void bsde_system_print(const char *place, const double *numbers, int64_t count) { bsde_printer(place, numbers, count); }

#endif
