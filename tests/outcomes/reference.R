# R's values for the tests beside it: Rscript reference.R cohort.csv > reference.json
# The table needs cluster, time, event, age, sex, arm and stay.
library(survival)
d <- read.csv(commandArgs(TRUE)[1], na.strings = "")
d$cluster <- factor(d$cluster)
complete <- d[complete.cases(d[c("age", "sex")]), ]
treated <- complete[!is.na(complete$arm), ]

study <- function(left, model, limits, scale, test) {
  fit <- function(right, rows) model(as.formula(paste(left, "~", right)), rows)
  terms <- function(m, pattern) {
    table <- summary(m)$coefficients
    own <- grep(pattern, rownames(table), value = TRUE)
    unname(cbind(scale(cbind(coef(m), limits(m)))[own, , drop = FALSE], table[own, ncol(table)]))
  }
  alone <- fit("age + sex", complete)
  both <- fit("cluster + age + sex", complete)
  within <- fit("cluster + cluster:arm + age + sex", treated)
  list(
    crude = terms(fit("cluster", d), "^cluster"), adjusted = terms(both, "^cluster"),
    treatment_effects = terms(within, ":arm"), added_p_value = test(alone, both),
    interaction_p_value = test(fit("cluster + arm + age + sex", treated), within),
    concordance = c(concordance(alone)$concordance, concordance(both)$concordance)
  )
}
last <- function(table) table[2, ncol(table)]
found <- list(
  survival = study("Surv(time, event)", function(f, rows) coxph(f, rows, model = TRUE), confint,
                   exp, function(a, b) last(anova(a, b))),
  event = study("event", function(f, rows) glm(f, binomial, rows), confint.default,
                exp, function(a, b) last(anova(a, b, test = "LRT"))),
  stay = study("stay", function(f, rows) lm(f, rows, model = TRUE), confint,
               identity, function(a, b) last(anova(a, b)))
)
adjusted <- coxph(Surv(time, event) ~ cluster + age + sex, complete)
found$survival$proportional_hazards_p_value <- cox.zph(adjusted)$table["cluster", "p"]
found$survival$p_value <- survdiff(Surv(time, event) ~ cluster, d)$pvalue
curves <- summary(survfit(Surv(time, event) ~ cluster, d, conf.type = "log-log"))$table
found$survival$medians <- unname(curves[, c("median", "0.95LCL", "0.95UCL")])
cat(jsonlite::toJSON(found, digits = I(8), auto_unbox = TRUE, pretty = TRUE, na = "null"), "\n")
