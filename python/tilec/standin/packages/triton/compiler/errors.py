from tilec.errors import CompileError, StaticAssertError

CompilationError = UnsupportedLanguageConstruct = CompileError
CompileTimeAssertionFailure = StaticAssertError
