; TypeScript extends this file. An arrow function is a lambda.
[
  (function_declaration)
  (function_expression)
  (generator_function_declaration)
  (generator_function)
  (method_definition)
] @function
[(class_declaration) (class)] @class
[(comment) (hash_bang_line)] @comment
[(string) (template_string)] @string
(decorator) @decorator
