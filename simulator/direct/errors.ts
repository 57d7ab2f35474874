import type { z } from "zod";

const MESSAGES: Record<number, [en: string, ru: string]> = {
  52: ["Authorization server is temporarily unavailable", "Сервер авторизации временно недоступен"],
  53: ["Authorization error", "Ошибка авторизации"],
  54: ["No rights", "Нет прав"],
  55: ["Operation not found", "Операция не найдена"],
  56: ["Request limit exceeded", "Превышен лимит запросов"],
  58: ["Incomplete registration", "Незавершенная регистрация"],
  152: ["Not enough units", "Недостаточно баллов"],
  506: ["Connection limit exceeded", "Превышено ограничение на количество соединений"],
  513: ["Your login is not connected to Yandex Direct", "Ваш логин не подключен к Яндекс Директу"],
  3000: ["No access to the API", "Нет доступа к API"],
  3500: ["Not supported", "Не поддерживается"],
  4000: ["Invalid request parameters", "Неверные параметры запроса"],
  4001: ["SelectionCriteria parameters are set incorrectly", "Неверно заданы параметры SelectionCriteria"],
  4002: ["Invalid paging parameters", "Неверно заданы параметры страницы"],
  8000: ["Invalid request", "Некорректный запрос"],
  8312: ["The report cannot be generated online", "Невозможно сформировать отчет в режиме онлайн"],
  8800: ["Object not found", "Объект не найден"],
  9000: ["Report queue limit exceeded", "Превышен лимит отчетов в очереди"],
};
const UNAVAILABLE = ["The service is temporarily unavailable", "Сервис временно недоступен"] as const;

export class Refusal extends Error {
  readonly code: number;

  constructor(code: number, detail: string) {
    super(detail);
    this.code = code;
  }

  /** Reports send the code as a string, object services as a number. */
  body(requestId: string, fromReports: boolean, russian: boolean): object {
    return {
      error: {
        request_id: requestId,
        error_code: fromReports ? String(this.code) : this.code,
        error_detail: this.message,
        error_string: (MESSAGES[this.code] ?? UNAVAILABLE)[russian ? 1 : 0],
      },
    };
  }
}

export function validated<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new Refusal(8000, result.error.issues.map((issue) => `${issue.path.join(".")}: ${issue.message}`).join("; "));
}
