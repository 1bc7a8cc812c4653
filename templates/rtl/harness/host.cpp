// Usage: host LIBRARY < SCRIPT
// Runs a script on portable C that was built for this computer. The script's addresses are the target's,
// so its RAM is mapped at the same place here.
#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "memory_map.h"
#include "script.h"
#include "stop.h"

constexpr int CALL_SECONDS = 30;  // of processor time

void give_up(int) {
    fprintf(stderr, "a call was still running after %d s; look for an endless loop\n", CALL_SECONDS);
    _exit(1);
}

uint8_t* at(uint64_t address) { return reinterpret_cast<uint8_t*>(address); }

class Host final : public Target {
public:
    explicit Host(void* library) : library(library) {}

    const uint8_t* read(uint32_t address) override { return at(address); }

    void write(uint32_t address, const std::vector<uint8_t>& bytes) override {
        std::copy(bytes.begin(), bytes.end(), at(address));
    }

    void call(const char* name, const Arguments& a, bool) override {
        using Function = int (*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
        const auto function = reinterpret_cast<Function>(dlsym(library, name));
        if (!function) stop("undefined");
        // Whatever the function prints must not mix with the replies.
        fflush(stdout);
        const int replies = dup(STDOUT_FILENO);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        const itimerval limit = {{}, {CALL_SECONDS, 0}};
        setitimer(ITIMER_VIRTUAL, &limit, nullptr);
        const int result = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
        fflush(stdout);
        dup2(replies, STDOUT_FILENO);
        close(replies);
        printf("{\"result\": %d, \"reply\": \"call\"}\n", result);
    }

private:
    void* library;
};

int main(int, char** argv) {
    void* library = dlopen(argv[1], RTLD_NOW | RTLD_DEEPBIND);
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    if (!library || mmap(at(RAM_BASE), RAM_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED) {
        fprintf(stderr, "%s\n", library ? "cannot map the target's RAM" : dlerror());
        return 1;
    }
    signal(SIGVTALRM, give_up);
    Host host(library);
    run_script(host, stdin);
}
