#include "src/operations/restore/model_parameter.h"

namespace halotile {

Parameter model_parameter(Network network, const std::optional<Parameter::Condition>& only_with) {
  const std::string digest = weights_digest(network);
  return {.name = "model",
          .help = "The digest of the networks' weights, by which a record names them",
          .kind = Parameter::Kind::matrix,
          .default_text = digest,
          .only_with = only_with,
          .is_detail = true,
          .forms = "a digest",
          // Whatever a record asks for, the value is that of the weights that will be used.
          .parse_object = [digest](const std::string& text, const std::string& /*context*/) {
            return Value::Object{digest, text};
          }};
}

void check_model(const Arguments& arguments, Survey& survey, const std::string& operation) {
  const auto wanted = arguments.object<std::string>("model");
  if (wanted == arguments.text("model")) return;
  survey.warn({"other-model",
               "{}: the recipe names the model {}, and this halotile has {}, so the pixels will "
               "differ slightly",
               operation, wanted, arguments.text("model")});
}

}  // namespace halotile
