from tilec.driver import GPUTarget as GPUTarget
